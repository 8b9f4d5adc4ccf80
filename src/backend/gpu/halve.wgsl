// An image at half its size, in the same buffer. An odd side's last pixel counts twice.

struct Parameters {
    // In bytes.
    source: u32,
    channels: u32,
    width: u32,
    height: u32,
    // In words. Each pixel of the half is one.
    half: u32,
}

@group(0) @binding(0) var<storage> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> page: array<u32>;

fn byte(x: u32, y: u32, channel: u32) -> u32 {
    let pixel = min(y, parameters.height - 1u) * parameters.width + min(x, parameters.width - 1u);
    let at = parameters.source + pixel * parameters.channels + channel;
    return extractBits(page[at / 4u], 8u * (at % 4u), 8u);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let number = number_of(thread);
    let width = (parameters.width + 1u) / 2u;
    let x = 2u * (number % width);
    let y = 2u * (number / width);
    if y >= parameters.height {
        return;
    }
    var word = 0u;
    for (var channel = 0u; channel < min(parameters.channels, 3u); channel++) {
        let sum = byte(x, y, channel) + byte(x + 1u, y, channel)
            + byte(x, y + 1u, channel) + byte(x + 1u, y + 1u, channel);
        word |= ((sum + 2u) / 4u) << (8u * channel);
    }
    page[parameters.half + number] = word;
}
