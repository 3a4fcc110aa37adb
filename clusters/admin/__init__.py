from clusters.admin import registrations, site, users

__all__ = ["registrations", "site", "users"]
