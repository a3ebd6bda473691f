"""Runs Ansible's modules on a host, on Python 2.7 or 3.

The worker keeps the code that it was sent, imports `basic` once, and forks for each job, so that no job sees
what another did.
"""
