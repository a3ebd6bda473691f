//! Python's `random.Random`, so that a seed gives the numbers that it gives in Ansible.

use rand_mt::Mt;
use sha2::{Digest, Sha512};
use understudy_compat::Value;

use crate::error::{Error, Result, fail};

/// A source of random numbers.
pub struct Random(Option<Box<Mt>>);

impl Random {
    /// The generator that Python makes from a seed. With `None`, the system's secure randomness.
    pub fn new(seed: &Value) -> Result<Random> {
        let big_endian = match (super::defined(seed)?, super::integer(seed)) {
            (Value::None, _) => return Ok(Random(None)),
            (_, Some(number)) => number.unsigned_abs().to_be_bytes().to_vec(),
            (Value::Str(text), _) => [text.as_bytes(), &Sha512::digest(text.as_bytes())[..]].concat(),
            _ => fail!("a seed must be an integer or a string, not {}", seed.type_name()),
        };
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, byte| word << 8 | u32::from(*byte));
        let mut key: Vec<u32> = big_endian.rchunks(4).map(word).collect();
        while key.len() > 1 && key.last() == Some(&0) {
            key.pop();
        }
        Ok(Random(Some(Box::new(Mt::new_with_key(key)))))
    }

    /// A number from 0 up to, but not including, `limit`.
    pub fn below(&mut self, limit: usize) -> Result<usize> {
        self.below_large(limit as u128).map(|drawn| drawn as usize)
    }

    pub(crate) fn below_large(&mut self, limit: u128) -> Result<u128> {
        if limit == 0 {
            fail!("cannot choose from an empty range");
        }
        let bits = limit.ilog2() + 1;
        loop {
            let mut drawn = 0;
            for shift in (0..bits).step_by(32) {
                let word = match &mut self.0 {
                    None => getrandom::u32().map_err(Error::other)?,
                    Some(twister) => twister.next_u32(),
                };
                drawn |= u128::from(word >> (shift + 32).saturating_sub(bits)) << shift;
            }
            if drawn < limit {
                return Ok(drawn);
            }
        }
    }

    /// `length` characters, each chosen from `alphabet`.
    pub fn word(&mut self, alphabet: &str, length: usize) -> Result<String> {
        super::check_size(length, super::MAX_ITEMS)?;
        let alphabet: Vec<char> = alphabet.chars().collect();
        (0..length).map(|_| Ok(alphabet[self.below(alphabet.len())?])).collect()
    }
}
