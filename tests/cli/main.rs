//! The program as its users meet it.

mod project;

mod bad_input;
mod commands;
mod corpus;
mod demo;
mod journal;
mod plan;
mod saved_files;
mod testing;
mod upstream;
