#include "tests/user/formats/tables.h"

#define HEAD "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@data\n"

Test(arff_read, quotes_comments_and_missing_values)
{
	expect_table("% about\r\n@RELATION 'a b'\r\n\r\n@Attribute \"n 1\" REAL [0,9] % why\r\n"
		     "@attribute k{ 'it\\'s', \"b,c\", 7}\n@attribute s string\n"
		     "@attribute on {Y,N}\n@DATA\n% none\n1.5, 'it\\'s' ,'a\\tb\\101',N % so\n"
		     "?\t7\t?\tY\n-2e3,\"b,c\",NA,?\n",
		     "n 1,k,s,on\n1.5,it's,\"a\tbA\",0\n,7,,1\n-2000,\"b,c\",NA,\n");
}

Test(arff_read, sparse_rows_leave_out_zero_and_the_first_level)
{
	expect_table(HEAD "{0 3}\n{1 y}\n{}\n{0 ?, 1 'y'}\n4,y\n", "a,b\n3,x\n0,y\n0,x\n,y\n4,y\n");
}

/* Seconds from `date -u -d ... +%s`. */
Test(arff_read, dates_are_milliseconds_since_1970)
{
	expect_table("@relation r\n@attribute a date\n@attribute b date yyyy-MM-dd\n"
		     "@attribute c date 'dd MMM yyyy HH:mm:ss.SSSZ'\n@data\n"
		     "2001-09-09T01:46:40,1969-12-31,'01 Jan 1970 01:00:01.250+0100'\n{}\n",
		     "a,b,c\n1000000000000,-86400000,1250\n0,0,0\n");
}

Test(arff_read, faults_name_their_line)
{
	expect_refusal(HEAD "1,z\n", "t:5: 'z' is not a declared value of 'b'");
	expect_refusal(HEAD "one,x\n", "t:5: 'one' in column 'a' is not a number");
	expect_refusal(HEAD "'1,234',x\n", "t:5: '1,234' in column 'a' is ambiguous");
	expect_refusal(HEAD "1\n", "t:5: the row has no value for 'b'");
	expect_refusal(HEAD "1,x,2\n", "t:5: the row has more values");
	expect_refusal(HEAD "1,'x\n", "t:5: a quote is never closed");
	expect_refusal(HEAD "1,x,{2}\n", "t:5: row weights");
	expect_refusal(HEAD "{1 x, 0 1}\n", "t:5: '0' is not the next index");
	expect_refusal(HEAD "{2 1}\n", "t:5: '2' is not the next index");
	expect_refusal(HEAD, "no rows");
	expect_refusal("@relation r\n@attribute a real\n", "no @data line");
	expect_refusal("@relation r\n@data\n", "t:2: '@data' is out of place");
	expect_refusal("@relation r\n@attribute a {x,\n", "t:2: the list of values is not closed");
	expect_refusal("@relation r\n@attribute a relational\n", "t:2: 'a' has the type");
	expect_refusal("@relation r\n@attribute a date G\n", "t:2: the date pattern 'G'");
	expect_refusal("@relation r\n@attribute a date yyyy-MM-dd\n@data\n2023-02-30\n",
		       "t:4: '2023-02-30' in column 'a' is not a date");
}
