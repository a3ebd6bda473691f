plugin_routing:
  modules:
    malformed: just text
    auger:
      redirect: acme.tools.drill
      deprecation: {removal_version: 9.0.0, warning_text: Use drill.}
