"""Install, uninstall, status and doctor."""
