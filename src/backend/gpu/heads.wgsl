// The heads and the threshold test. Each cell that passes is added to a list, in any order.

// What counts of one input: a tile's cells that are in its level, or a crop's only one.
struct Input {
    columns: u32,
    rows: u32,
    floor: f32,
}

struct Parameters {
    count: u32,
    side: u32,
    fours: u32,
    outputs: u32,
    // The number of this tensor's first cell.
    first_cell: u32,
    inputs: array<Input>,
}

@group(0) @binding(0) var<storage> parameters: Parameters;
@group(0) @binding(1) var<storage> features: array<vec4<f32>>;
// For each output: its weights, and then a four that starts with its bias. The logit is first.
@group(0) @binding(2) var<storage> weights: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> len: atomic<u32>;
// As `List::words`.
@group(0) @binding(4) var<storage, read_write> words: array<u32>;
// Each crop's box, for a second look.
@group(0) @binding(5) var<storage, read_write> places: array<vec4<f32>>;

fn output(cell: u32, number: u32) -> f32 {
    let fours = parameters.fours;
    let row = number * (fours + 1u);
    var sum = weights[row + fours].x;
    for (var i = 0u; i < fours; i++) {
        sum += dot(weights[row + i], features[cell * fours + i]);
    }
    return sum;
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = number_of(thread);
    let side = parameters.side;
    if cell >= parameters.count * side * side {
        return;
    }
    let input = parameters.inputs[cell / (side * side)];
    if cell % side >= input.columns || cell / side % side >= input.rows {
        return;
    }
    if side == 1u {
        places[cell] = vec4(output(cell, 1u), output(cell, 2u), output(cell, 3u), output(cell, 4u));
    }
    let logit = output(cell, 0u);
    if logit >= input.floor {
        let start = 1u + atomicAdd(&len, 1u) * (1u + parameters.outputs);
        words[start] = parameters.first_cell + cell;
        words[start + 1u] = bitcast<u32>(logit);
        for (var number = 1u; number < parameters.outputs; number++) {
            words[start + 1u + number] = bitcast<u32>(output(cell, number));
        }
    }
}
