"""Files and objects as users have them, turned into chains."""
