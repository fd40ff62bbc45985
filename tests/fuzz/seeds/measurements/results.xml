<results>
<row><data column="Configuration">root,wal,log,</data><data column="Variable Features">cache;16</data><data column="Time">1.52,1.48</data></row>
<row><data column="BinaryOptions">mmap,journal_off</data><data column="NumericOptions">cache 2</data><data column="Time">NA</data></row>
</results>
