// A convolution, its bias and its PReLU. Tensors are [input, row, column, channel], with the
// channels in fours. A thread makes four channels of four places, so each weight is read once
// for them all.

struct Parameters {
    places: u32,
    input_side: u32,
    output_side: u32,
    kernel: u32,
    stride: u32,
    padding: u32,
    input_fours: u32,
    output_fours: u32,
}

@group(0) @binding(0) var<storage> parameters: Parameters;
@group(0) @binding(1) var<storage> input: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> output: array<vec4<f32>>;
// [kernel row, kernel column, input four, output four]
@group(0) @binding(3) var<storage> weights: array<mat4x4<f32>>;
// The biases, and then the slopes.
@group(0) @binding(4) var<storage> channels: array<vec4<f32>>;

fn read(at: u32, is_inside: bool) -> vec4<f32> {
    return select(vec4(0.0), input[select(0u, at, is_inside)], is_inside);
}

fn write(place: u32, four: u32, sum: vec4<f32>) {
    if place < parameters.places {
        let slope = channels[parameters.output_fours + four];
        output[place * parameters.output_fours + four] = select(sum, sum * slope, sum < vec4(0.0));
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let p = parameters;
    let four = number_of(thread) % p.output_fours;
    let places = 4u * (number_of(thread) / p.output_fours) + vec4(0u, 1u, 2u, 3u);
    if places.x >= p.places {
        return;
    }
    // In the padding these wrap around, and so are past the far edge.
    let left = places % p.output_side * p.stride - p.padding;
    let top = places / p.output_side % p.output_side * p.stride - p.padding;
    let first_row = min(places, vec4(p.places - 1u)) / (p.output_side * p.output_side) * p.input_side;

    var a = channels[four];
    var b = a;
    var c = a;
    var d = a;
    var weight = four;
    for (var tap = 0u; tap < p.kernel * p.kernel; tap++) {
        let x = left + tap % p.kernel;
        let y = top + tap / p.kernel;
        let is_inside = max(x, y) < vec4(p.input_side);
        let at = ((first_row + y) * p.input_side + x) * p.input_fours;
        for (var i = 0u; i < p.input_fours; i++) {
            let block = weights[weight];
            weight += p.output_fours;
            a += block * read(at.x + i, is_inside.x);
            b += block * read(at.y + i, is_inside.y);
            c += block * read(at.z + i, is_inside.z);
            d += block * read(at.w + i, is_inside.w);
        }
    }
    write(places.x, four, a);
    write(places.y, four, b);
    write(places.z, four, c);
    write(places.w, four, d);
}
