//! The program as its users meet it.

mod project;

mod bad_input;
mod commands;
mod corpus;
mod demo;
mod hostile_host;
mod journal;
mod layers;
mod limits;
mod plan;
mod released_api;
mod releases;
mod rollout;
mod saved_files;
mod scenarios;
mod secrets;
mod testing;
mod upstream;
