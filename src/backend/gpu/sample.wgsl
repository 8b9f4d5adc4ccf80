// Rectangles of photos as a network's input: by area when shrinking, and by interpolation when
// enlarging. A photo may lie in several bands of rows, and then each adds its part.

struct Job {
    // Which input of the tensor.
    input: u32,
    // The first part also writes what lies outside the photo.
    is_first: u32,
    quarter_turns: u32,
    is_mirrored: u32,
    // The band: its first byte, and its rows. Its mipmaps follow it.
    start: u32,
    first_row: u32,
    rows: u32,
    mipmaps: u32,
    // The whole photo.
    width: u32,
    height: u32,
    channels: u32,
    red: u32,
    green: u32,
    blue: u32,
    // The rectangle before the turn, in the photo's pixels.
    left: f32,
    top: f32,
    step_across: f32,
    step_down: f32,
    oversampling: f32,
    // As `Scaling`.
    gain: f32,
    offset: f32,
    black: f32,
}

struct Parameters {
    side: u32,
    count: u32,
    // A second look is at the box that the network placed in the rectangle, with this `Framing`.
    is_second_look: u32,
    context: f32,
    margin: f32,
    jobs: array<Job>,
}

@group(0) @binding(0) var<storage> parameters: Parameters;
@group(0) @binding(1) var<storage> page: array<u32>;
@group(0) @binding(2) var<storage, read_write> tensor: array<vec4<f32>>;
@group(0) @binding(3) var<storage> places: array<vec4<f32>>;

// As in `Verdict::box_in`.
const LARGEST_GROWTH: f32 = 2.0;

// The job with its square moved as `SecondLook::crop_after` moves it.
fn aimed_again(first: Job) -> Job {
    let place = places[first.input];
    var shift = place.xy;
    for (var turn = 0u; turn < first.quarter_turns; turn++) {
        shift = vec2(shift.y, -shift.x);
    }
    let before = first.step_across * f32(parameters.side);
    let face = before * exp(min(max(place.z, place.w), LARGEST_GROWTH));
    let side = parameters.context * face + parameters.margin;
    var job = first;
    job.left += (0.5 + shift.x) * before - side / 2.0;
    job.top += (0.5 + shift.y) * before - side / 2.0;
    job.step_across = side / f32(parameters.side);
    job.step_down = job.step_across;
    return job;
}

// The job in the pixels of the mipmap that `Mipmaps::source_for` would choose.
fn in_mipmap(whole: Job) -> Job {
    var job = whole;
    for (var level = 0u; level < job.mipmaps; level++) {
        if min(job.step_across, job.step_down) < 2.0 * job.oversampling {
            break;
        }
        job.start = (job.start + job.rows * job.width * job.channels + 3u) / 4u * 4u;
        job.first_row /= 2u;
        job.rows = (job.rows + 1u) / 2u;
        job.width = (job.width + 1u) / 2u;
        job.height = (job.height + 1u) / 2u;
        job.channels = 4u;
        job.left /= 2.0;
        job.top /= 2.0;
        job.step_across /= 2.0;
        job.step_down /= 2.0;
    }
    return job;
}

// The source pixels under one output, along one axis.
struct Span {
    low: f32,
    high: f32,
    width: f32,
}

fn span(start: f32, step: f32, output: u32, len: u32) -> Span {
    let limit = f32(len);
    var centre = start + (f32(output) + 0.5) * step;
    if step < 1.0 && centre >= 0.0 && centre <= limit {
        centre = clamp(centre, 0.5, limit - 0.5);
    }
    let width = max(step, 1.0);
    return Span(clamp(centre - width / 2.0, 0.0, limit), clamp(centre + width / 2.0, 0.0, limit), width);
}

fn weight(span: Span, pixel: u32) -> f32 {
    return max(min(span.high, f32(pixel + 1u)) - max(span.low, f32(pixel)), 0.0) / span.width;
}

fn byte(at: u32) -> f32 {
    return f32(extractBits(page[at / 4u], 8u * (at % 4u), 8u));
}

fn before_turn(x: u32, y: u32, quarter_turns: u32) -> vec2<u32> {
    let last = parameters.side - 1u;
    switch quarter_turns {
        case 0u: { return vec2(x, y); }
        case 1u: { return vec2(y, last - x); }
        case 2u: { return vec2(last - x, last - y); }
        default: { return vec2(last - y, x); }
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let area = parameters.side * parameters.side;
    let number = number_of(thread);
    if number >= parameters.count * area {
        return;
    }
    var job = parameters.jobs[number / area];
    if parameters.is_second_look == 1u {
        job = aimed_again(job);
    }
    job = in_mipmap(job);
    let pixel = number % area;
    let shown = pixel % parameters.side;
    let column = select(shown, parameters.side - 1u - shown, job.is_mirrored == 1u);
    let place = before_turn(column, pixel / parameters.side, job.quarter_turns);
    let across = span(job.left, job.step_across, place.x, job.width);
    let down = span(job.top, job.step_down, place.y, job.height);

    var sum = vec3(0.0);
    let bottom = min(u32(ceil(down.high)), job.first_row + job.rows);
    let right = min(u32(ceil(across.high)), job.width);
    for (var y = max(u32(down.low), job.first_row); y < bottom; y++) {
        for (var x = u32(across.low); x < right; x++) {
            let at = job.start + ((y - job.first_row) * job.width + x) * job.channels;
            let colour = vec3(byte(at + job.red), byte(at + job.green), byte(at + job.blue));
            sum += weight(down, y) * weight(across, x) * (colour * job.gain + job.offset - job.black);
        }
    }
    let output = job.input * area + pixel;
    let before = select(tensor[output].rgb, vec3(job.black), job.is_first == 1u);
    tensor[output] = vec4(before + sum, 0.0);
}
