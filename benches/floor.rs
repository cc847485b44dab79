//! The least that any hook can cost: start, read stdin, exit. `run.py` compiles it.

use std::io::{self, Read};

fn main() -> io::Result<()> {
    io::stdin().read_to_end(&mut Vec::new()).map(drop)
}
