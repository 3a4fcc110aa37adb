"""The submit form, and its values from an earlier job or a template."""
