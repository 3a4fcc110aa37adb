"""What administrators say of a cluster: by discovery, in the site file and in the admin's forms."""
