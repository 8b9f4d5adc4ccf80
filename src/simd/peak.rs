//! Nothing but multiply-adds, as the yardstick for the benchmarks.

use std::hint::black_box;

use super::{Factor, Isa, Multiplier, Product};

const CHAINS: usize = 12;
const ROUNDS: usize = 200_000;
const MOST_BYTES: usize = 64;

/// Runs the burst, and returns how many multiply-adds it held.
pub(crate) fn multiply_add_burst<T: Factor>(isa: Isa) -> usize {
    T::multiply(isa, Burst);
    CHAINS * ROUNDS * T::registers(isa).lanes * T::PER_WORD
}

struct Burst;

impl<T: Factor> Product<T> for Burst {
    type Output = ();

    #[inline(always)]
    fn run<M: Multiplier<T>>(self, m: M) {
        let memory = black_box([[T::default(); MOST_BYTES]; CHAINS]);
        let mut chains = [m.zero(); CHAINS];
        for i in 0..CHAINS {
            // SAFETY: the array is as large as any register.
            chains[i] = unsafe { m.load_words(memory[i].as_ptr()) };
        }
        let weight = chains[0];
        for _ in 0..ROUNDS {
            for i in 0..CHAINS {
                chains[i] = m.accumulate(chains[i], chains[i], weight);
            }
        }
        black_box(chains);
    }
}
