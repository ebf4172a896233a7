mod deep_nests;
mod fixtures;
mod incremental;
mod oracle;
mod preallocation;
mod products;
