//! Jinja as Ansible has it, with its filters and tests.
