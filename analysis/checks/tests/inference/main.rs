mod deep_nests;
mod fixtures;
mod incremental;
mod levels;
mod oracle;
mod preallocation;
mod products;
