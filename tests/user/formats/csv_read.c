#include "tests/user/formats/tables.h"

Test(csv_read, every_way_of_saving_gives_the_same_table)
{
	static const char *const forms[] = {
		"name,on,cost\na,Y,1234.5\nb,N,0.25\n",
		"\xef\xbb\xbfname,on,cost\r\na,yes,1234.5\r\nb,NO,0.25",
		"name,on,cost\ra,TRUE,1.2345e3\rb,false,25%\r",
		"name;on;cost\na;Y;1.234,5\nb;N;0,25\n",
		"name;on;cost\na;Y;1\u00a0234,5\nb;N;25,0\u00a0%\n",
		"name\ton\tcost\t\na\tY\t1'234.5\t\n\"b\"\tN\t.25\t\n",
		"name | on | cost\n--- | --- | ---\na | Y | 1,234.5\nb | N | 0.25\n",
		"|name|on|cost|\n|a|Y|1234.5|\n|b|N|0.25|\n",
		"sep=:\nname:on:cost\na:Y:1234.5\nb:N:0.25\n",
		"\"name \", \"on\", \"cost\"\n\"a\", \"Y\", \"1234,5\"\n b\u00a0 ,N,\"0,25\"\n",
		"\n\nname,on,cost,,\n,,,,\na,Y,1234.5,,\n  \nb,N,0.25\n,,,,\n\n",
		"Report,,\n,,\nname,on,cost\na,Y,1234.5\nb,N,0.25\n",
		"Report, final\n2024\nname;on;cost\na;Y;1234,5\nb;N;0,25\n",
		"# rows, 2\n# by a, b, c\nname,on,cost\na,Y,1234.5\nb,N,0.25\n",
		"Setup,,Result\nname,on,cost\n,-,-\na,Y,1234.5\nb,N,0.25\n",
		",name,on,cost\n0,a,Y,1234.5\n1,b,N,0.25\n",
	};

	for (size_t i = 0; i < COUNT_OF(forms); i++)
		expect_table(forms[i], "name,on,cost\na,1,1234.5\nb,0,0.25\n");
}

Test(csv_read, unusual_shapes_are_not_taken_for_titles)
{
	expect_table("y\n1\n2\n", "y\n1\n2\n");
	expect_table("a,b\nx,y\nz,w\n", "a,b\nx,y\nz,w\n");
	expect_table("#,a\n,x\n2,y\n", "#,a\n,x\n2,y\n");
	expect_table("%cpu,a|b\n1,x\n2,y\n", "%cpu,\"a|b\"\n1,x\n2,y\n");
	expect_table("a,b,c,d\n1,,,\n2,,,\n", "a,b,c,d\n1,,,\n2,,,\n");
	expect_table("size, MB;time, s\n1,5;2,5\n", "\"size, MB\",\"time, s\"\n1.5,2.5\n");
}

Test(csv_read, missing_markers)
{
	expect_table("n,w\n1,null\n,NA\n?,?\nn/a,x\nNaN,x\n-,x\nNULL,x\n#N/A,\n",
		     "n,w\n1,null\n,\n,\n,x\n,x\n,x\n,x\n,\n");
}

Test(csv_read, numbers_with_units_or_among_more_words_become_text_with_a_warning)
{
	expect_table("a,b\n1.0,1\noff,2\noff,3\n", "a,b\n1.0,1\noff,2\noff,3\n");
	expect_message("t:3: column 'a' has more words, such as 'off', than numbers");
	expect_table("a\n1.5 ms\n2ms\n", "a\n1.5 ms\n2ms\n");
	expect_message("t:2: taking column 'a' as text; if '1.5 ms' is a number");
}

Test(csv_read, other_numbers_settle_an_ambiguous_one)
{
	expect_table("a;b\n1,234;1\n0,5;2\n", "a,b\n1.234,1\n0.5,2\n");
	expect_table("a;b\n1.234;0,5\n", "a,b\n1234,0.5\n");
	expect_table("a,b\n\"1,234\",0.5\n", "a,b\n1234,0.5\n");
	expect_table("a,b\n\"1,234\",1\n\"1,000,000\",2\n", "a,b\n1234,1\n1000000,2\n");
	expect_table("a,b\n1.234,1\n", "a,b\n1.234,1\n");
}

Test(csv_read, what_is_in_doubt_is_refused_with_its_line)
{
	expect_refusal("a,b\n1,2\n\"1,234\",3\n", "t:3: '1,234' in column 'a' is ambiguous");
	expect_refusal("a;b\n1.234;1\n", "t:2: '1.234' in column 'a' is ambiguous");
	expect_refusal("a;b\n1.5;1\n2,5;2\n", "t:3: '2,5' has a decimal comma");
	expect_refusal("a,b\n1,2\nca. 3,4\n5,6\n", "t:3: 'ca. 3' is not a number");
	expect_refusal("a,b\nms,MB\n1,2\n3,4\n", "t:2: 'ms' is not a number");
	expect_refusal("a,b\n1,inf\n3,4\n", "t:2: 'inf' is not a number");
	expect_refusal("a,b\n1,1e999\n", "t:2: '1e999' in column 'b' is not a number below");
	expect_refusal("a,A\n1,2\n", "t:1: the header has two columns named");
	expect_refusal("a,b\n1,2\n3\n", "t:3: the row that starts with '3' has 1 cells");
	expect_refusal("a,b\n1,2\n1,2\n3,4,5\n", "t:4: the row that starts with '3' has 3 cells");
	expect_refusal("a,b\n1,5,2,5\n3,5,4,5\n", "t:2: the row that starts with '1' has 4 cells");
	expect_refusal("a,,b\n1,2,3\n", "t:2: column 2 holds '2' but has no name");
	expect_refusal("x,1.5\ny,2.5\n", "t:1: the header should name column 2");
	expect_refusal("a,b\n1,2\n\"x,3\n4,5\n", "t:3: a quote");
	expect_refusal("a,b\nx\"y,3\n", "t:2: a quote");
	expect_refusal("a,b\ncaf\xe9,3\n", "t:2: this is not UTF-8");
	expect_refusal("```csv\na,b\n1,2\n```\n", "t:1: this is a Markdown code fence");
	expect_refusal("", "the file is empty");
	expect_refusal("a,b\n", "a header but no rows");
}

Test(csv_read, totals_are_refused_but_a_workload_called_sum_is_not)
{
	expect_refusal("n,a\nx,1\ny,2\nTotal,3\n", "t:4: the last row holds totals");
	expect_refusal("n,a\nx,1\ny,2\nAverage,1.5\n", "t:4: the last row holds totals");
	expect_refusal("n,a\nx,1\ny,2\n,3\n", "t:4: the last row holds totals");
	expect_refusal("a,b,c\n1,2,3\n2,3,4\n3,4,5\n6,9,12\n", "t:5: the last row holds totals");
	expect_table("n,a\nx,1\ny,2\nsum,7\n", "n,a\nx,1\ny,2\nsum,7\n");
}

Test(csv_read, limits_are_stated)
{
	const size_t size = 17 << 20;
	char *const text = xcalloc(size + 1, 1);

	memset(text, ',', 100000);
	expect_refusal(text, "t:1: more than the limit of 100000 columns");
	memset(text, 'x', size);
	expect_refusal(text, "t:1: the line is past the limit of 16 MiB");
	free(text);
}
