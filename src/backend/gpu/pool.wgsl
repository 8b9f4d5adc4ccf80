// A maximum pool with stride 2, whose last window may be cut short.

struct Parameters {
    places: u32,
    input_side: u32,
    output_side: u32,
    window: u32,
    fours: u32,
    // For each input, the columns and then the rows that count. A tile may pass its level's edge.
    extents: array<u32>,
}

@group(0) @binding(0) var<storage> parameters: Parameters;
@group(0) @binding(1) var<storage> input: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> output: array<vec4<f32>>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let p = &parameters;
    let number = number_of(thread);
    let place = number / p.fours;
    if place >= p.places {
        return;
    }
    let left = 2u * (place % p.output_side);
    let top = 2u * (place / p.output_side % p.output_side);
    let which = place / (p.output_side * p.output_side);
    let first_row = which * p.input_side;
    var largest = input[((first_row + top) * p.input_side + left) * p.fours + number % p.fours];
    for (var y = top; y < min(top + p.window, p.extents[2u * which + 1u]); y++) {
        for (var x = left; x < min(left + p.window, p.extents[2u * which]); x++) {
            largest = max(largest, input[((first_row + y) * p.input_side + x) * p.fours + number % p.fours]);
        }
    }
    output[number] = largest;
}
