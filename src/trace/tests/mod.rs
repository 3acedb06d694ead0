mod accesses;
mod counts;
mod coverage;
mod paths;
mod plugin;
mod support;
