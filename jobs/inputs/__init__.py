"""A job's files before it is staged: on the portal, in a holding folder, or with an earlier job."""
