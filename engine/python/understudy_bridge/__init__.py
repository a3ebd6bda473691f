"""The side process that runs plugins on the controller, with the library of an installed Ansible."""
