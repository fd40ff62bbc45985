<?xml version="1.0" encoding="ISO-8859-1"?>
<results decimalDelimiter="," separator=";"><row><data columname="Configuration">wal</data><data columname="Size">1,5;2</data></row></results>
