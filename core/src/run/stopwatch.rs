//! Times calls that follow one another, to the microsecond.
//!
//! Reading the clock costs as much as a brief callback. So the processor's counter is read first, and a lap that it
//! shows to be under a microsecond counts as no time. Any other lap is timed by the clock, so nothing is calibrated.

use std::time::{Duration, Instant};

/// Under a microsecond, at any rate from 1 GHz.
const BRIEF_TICKS: u64 = 1000;

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "the standard library has no safe way to read the counter")]
fn ticks() -> Option<u64> {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    Some(unsafe { std::arch::x86_64::_rdtsc() })
}

#[cfg(not(target_arch = "x86_64"))]
fn ticks() -> Option<u64> {
    None
}

pub(super) struct Stopwatch {
    clock: Instant,
    /// The ticks of the brief laps since the clock was read.
    brief: u64,
    lap_began: u64,
}

impl Stopwatch {
    pub(super) fn start() -> Self {
        Self { clock: Instant::now(), brief: 0, lap_began: ticks().unwrap_or_default() }
    }

    /// Ends one lap, and begins the next.
    #[inline]
    pub(super) fn lap(&mut self) -> Duration {
        let lap = ticks().map(|now| now.wrapping_sub(std::mem::replace(&mut self.lap_began, now)));
        match lap {
            Some(lap @ 1..BRIEF_TICKS) => {
                self.brief += lap;
                Duration::ZERO
            }
            _ => self.by_clock(lap.unwrap_or_default().max(BRIEF_TICKS) as f64),
        }
    }

    fn by_clock(&mut self, ticks: f64) -> Duration {
        let earlier = std::mem::replace(&mut self.clock, Instant::now());
        match std::mem::take(&mut self.brief) {
            0 => self.clock - earlier,
            brief => (self.clock - earlier).mul_f64(ticks / (ticks + brief as f64)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_lap_among_brief_ones_gets_its_own_time() {
        let (began, pause) = (Instant::now(), Duration::from_millis(20));
        let mut watch = Stopwatch::start();
        let before: Duration = (0..1000).map(|_| watch.lap()).sum();
        std::thread::sleep(pause);
        let long = watch.lap();
        let after: Duration = (0..1000).map(|_| watch.lap()).sum();
        assert!(long >= pause.mul_f64(0.99), "{long:?}");
        assert!(before + long + after <= began.elapsed());
    }
}
