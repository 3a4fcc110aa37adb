from django_bootstrap5.renderers import FieldRenderer


class QuietFieldRenderer(FieldRenderer):  # type: ignore[misc]
    """Marks the fields that are wrong, without a green tick on all the others."""

    def get_server_side_validation_classes(self) -> str:
        return "is-invalid" if self.field_errors else ""
