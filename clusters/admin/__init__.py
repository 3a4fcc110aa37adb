from clusters.admin import registrations, site

__all__ = ["registrations", "site"]
