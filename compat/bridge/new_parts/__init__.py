"""Lightning 2's modules and callbacks under the old Trainer."""
