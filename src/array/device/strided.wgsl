// The one kernel of every array operation: result[i] = operation(first[i], second[i]), where each
// of the three has its own strides.

struct Axis {
    len: u32,
    result: i32,
    first: i32,
    second: i32,
}

struct Parameters {
    operation: u32,
    rank: u32,
    // With `len` for the number of elements, and the offsets for the strides.
    start: Axis,
    // The last one first.
    axes: array<Axis>,
}

@group(0) @binding(0) var<storage> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> result: array<u32>;
@group(0) @binding(2) var<storage> first: array<u32>;
@group(0) @binding(3) var<storage> second: array<u32>;

// As `Operation` in array.rs.
const COPY = 0u;
const GATHER = 1u;
const ABS = 2u;
const NEGATE = 3u;
const SQRT = 4u;
const ADD = 5u;
const SUBTRACT = 6u;
const MULTIPLY = 7u;
const DIVIDE = 8u;
const REMAINDER = 9u;
const REVERSE_SUBTRACT = 10u;
const REVERSE_DIVIDE = 11u;
const MINIMUM = 12u;

const SIGN = 0x80000000u;

// By its bits, since a shader may take any number to equal itself.
fn is_nan(bits: u32) -> bool {
    return (bits & ~SIGN) > 0x7f800000u;
}

// With the sign of `b`. The quotient can be one out, as division is not exact here.
fn remainder(a: f32, b: f32) -> f32 {
    let rest = fma(-b, floor(a / b), a);
    if abs(rest) >= abs(b) {
        return rest - b;
    }
    return select(rest, rest + b, rest != 0.0 && (rest < 0.0) != (b < 0.0));
}

fn binary(a: f32, b: f32) -> f32 {
    switch parameters.operation {
        case ADD: { return a + b; }
        case SUBTRACT: { return a - b; }
        case MULTIPLY: { return a * b; }
        case DIVIDE: { return a / b; }
        case REMAINDER: { return remainder(a, b); }
        case REVERSE_SUBTRACT: { return b - a; }
        case REVERSE_DIVIDE: { return b / a; }
        case MINIMUM: { return min(a, b); }
        default: { return max(a, b); }
    }
}

fn value(at: Axis) -> u32 {
    if parameters.operation == GATHER {
        return first[at.first + bitcast<i32>(second[at.second])];
    }
    let a = first[at.first];
    let b = second[at.second];
    switch parameters.operation {
        case COPY: { return a; }
        case ABS: { return a & ~SIGN; }
        case NEGATE: { return a ^ SIGN; }
        case SQRT: { return bitcast<u32>(sqrt(bitcast<f32>(a))); }
        default: {
            if is_nan(a) || is_nan(b) {
                return select(b, a, is_nan(a));
            }
            return bitcast<u32>(binary(bitcast<f32>(a), bitcast<f32>(b)));
        }
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    var rest = number_of(thread);
    var at = parameters.start;
    if rest >= at.len {
        return;
    }
    for (var number = 0u; number < parameters.rank; number++) {
        let axis = parameters.axes[number];
        let position = i32(rest % axis.len);
        rest /= axis.len;
        at.result += position * axis.result;
        at.first += position * axis.first;
        at.second += position * axis.second;
    }
    result[at.result] = value(at);
}
