//! Nothing but multiply-adds, as the yardstick for the benchmarks.

use std::hint::black_box;

use super::{Channels, Convolution, Convolver, Isa, LANES, Lanes};

const CHAINS: usize = 12;
const ROUNDS: usize = 200_000;

/// Runs the burst, and returns how many multiply-adds it held.
pub(crate) fn multiply_add_burst(isa: Isa) -> usize {
    match isa.wide() {
        Some(wide) => burst_on(wide),
        None => burst_on(isa),
    }
}

fn burst_on<const N: usize>(isa: impl Convolver<N>) -> usize {
    isa.convolve(Burst);
    CHAINS * ROUNDS * N * LANES
}

struct Burst;

impl<const N: usize> Convolution<N> for Burst {
    #[inline(always)]
    fn run<S: Channels<N>>(self, s: S) {
        let mut memory = black_box([[Lanes::ZERO; N]; CHAINS]);
        let half = s.splat(black_box(0.5));
        let mut chains = [s.splat(0.0); CHAINS];
        for i in 0..CHAINS {
            chains[i] = s.load_stashed(&memory[i]);
        }
        for _ in 0..ROUNDS {
            for i in 0..CHAINS {
                chains[i] = s.mul_add(chains[i], half, half);
            }
        }
        for i in 0..CHAINS {
            s.stash(chains[i], &mut memory[i]);
        }
        black_box(memory);
    }
}
