<vm name="db"><binaryOptions>
<configurationOption><name>root</name><outputString>noOutput</outputString><optional>False</optional></configurationOption>
<configurationOption><name>a</name><prefix>-</prefix><outputString>a</outputString><postfix/><parent>root</parent><optional>False</optional><excludedOptions><options>b</options></excludedOptions></configurationOption>
<configurationOption><name>b</name><parent>root</parent><optional>False</optional><impliedOptions><options>a | root</options></impliedOptions><excludedOptions><options>a</options></excludedOptions></configurationOption>
</binaryOptions><numericOptions>
<configurationOption><name>n</name><parent>root</parent><minValue>1</minValue><maxValue>4</maxValue><stepFunction>n * 2</stepFunction></configurationOption>
<configurationOption><name>m</name><values>0;8</values></configurationOption>
</numericOptions>
<booleanConstraints><constraint>!a | !b</constraint></booleanConstraints>
<nonBooleanConstraints><constraint>n + m &gt; 1</constraint></nonBooleanConstraints>
<mixedConstraints><constraint req="all" exprKind="neg">a * n = 2</constraint></mixedConstraints></vm>
