//! Every test that runs the program. One binary keeps linking quick.

mod suite;
