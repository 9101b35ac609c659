"""The paths family: broken links, notes that nothing leads to, and one repository under two paths."""
