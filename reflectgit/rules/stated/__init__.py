"""Read rules from plain words, with no model. In doubt there is no rule."""
