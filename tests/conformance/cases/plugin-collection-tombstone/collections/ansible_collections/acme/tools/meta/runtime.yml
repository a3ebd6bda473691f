plugin_routing:
  modules:
    adze:
      tombstone: {removal_version: 2.0.0, warning_text: Nobody used it.}
