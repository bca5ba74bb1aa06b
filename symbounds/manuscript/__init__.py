"""Reading a `.tex` manuscript, and checking its marked steps."""
