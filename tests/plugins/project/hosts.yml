plugin: maker
size: 3
