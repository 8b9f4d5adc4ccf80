//! Nothing but multiply-adds, as the yardstick for the benchmarks.

use std::hint::black_box;

use super::{Isa, Kernel, LANES, Lanes, Simd};

const CHAINS: usize = 12;
const ROUNDS: usize = 200_000;

/// Runs the burst, and returns how many multiply-adds it held.
pub(crate) fn multiply_add_burst(isa: Isa) -> usize {
    black_box(isa.run(Burst));
    CHAINS * ROUNDS * LANES
}

struct Burst;

impl Kernel for Burst {
    type Output = [Lanes; CHAINS];

    #[inline(always)]
    fn run<S: Simd>(self, s: S) -> Self::Output {
        let mut memory = black_box([Lanes::ZERO; CHAINS]);
        let half = s.splat(black_box(0.5));
        let mut chains = [s.splat(0.0); CHAINS];
        for i in 0..CHAINS {
            chains[i] = s.load(&memory[i]);
        }
        for _ in 0..ROUNDS {
            for i in 0..CHAINS {
                chains[i] = s.mul_add(chains[i], half, half);
            }
        }
        for i in 0..CHAINS {
            s.store(chains[i], &mut memory[i]);
        }
        memory
    }
}
