"""What every package needs and none owns: leases, units, the API's plumbing and errors in words."""
