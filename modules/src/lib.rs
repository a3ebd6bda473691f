//! Native modules, the wire protocol, and the agent that serves them.
