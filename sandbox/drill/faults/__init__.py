"""What the drill does to Till's processes, disks and clock."""
