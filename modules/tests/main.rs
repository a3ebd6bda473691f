//! The native modules and the protocol, through the crate's public calls.

mod arguments;
mod commands;
mod compared;
mod files;
mod git;
mod services;
mod simulated;
mod wire;

use understudy_compat::Dict;
use understudy_modules::{Reply, Request, run_local};

fn request(module: &str, args: Dict) -> Request {
    Request { module: module.into(), args, ..Request::default() }
}

fn done(reply: Reply) -> Dict {
    match reply {
        Reply::Done(result) => result,
        Reply::Declined(reason) => panic!("declined: {reason}"),
    }
}

fn run(module: &str, args: Dict) -> Dict {
    done(run_local(&request(module, args)))
}

/// The message of a result that must be a failure.
fn failure(result: &Dict) -> &str {
    assert!(result.is_true("failed"), "{result:?}");
    result.get_str("msg").unwrap()
}

/// Seeded pseudo-random choices (xorshift).
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}
