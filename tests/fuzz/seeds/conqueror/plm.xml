<?xml version="1.0" encoding="UTF-8"?>
<plm name="db">
<element id="0" name="base" optional="false"><generationParameter>noOutput</generationParameter></element>
<element id="1" name="a" optional="false"><parentElement><id>0</id></parentElement><constraints><constraint type="alternative"><constraint_element><id>2</id></constraint_element></constraint></constraints></element>
<element id="2" name="b" optional="false"><parentElement><id>0</id></parentElement><constraints><constraint type="commulative"><constraint_element><id>1</id></constraint_element></constraint></constraints></element>
<element id="3" name="c" optional="true"><constraints><constraint type="requires"><constraint_element><id>1</id></constraint_element></constraint></constraints></element>
<furtherConstraints><constraint>c =&gt; !b</constraint></furtherConstraints>
</plm>
