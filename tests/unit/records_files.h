/* Files as vendors write them, and what a counter must say of each: the format, then data+headers+trailers,
 * "?" if the first row may be a header, "=N" for a stated count, and how it is cut. */
#ifndef SUMSIGHT_TESTS_RECORDS_FILES_H
#define SUMSIGHT_TESTS_RECORDS_FILES_H

#include "sumsight/base.h"

#define TEXT(literal) \
    { \
        literal, sizeof(literal) - 1 \
    }
#define PEOPLE "id|name|amount\n1|Ann|1.50\n2|Bob|2.25\n3|Cy|9.00\n"
#define PRICES "ticker,price,volume\nAAPL,17.50,1200\nIBM,9.25,800\nMSFT,31.10,450\n"
#define FIXED "D0001ANN       00150\nD0002BOB       00225\nD0003CY        00900\n"
#define EVENTS "{\"id\":1,\"v\":\"a\"}\n{\"id\":2,\"v\":\"b}\"}\n"

static const struct {
    const char *name;
    struct span text;
    const char *expected;
} files[] = {
    /* Formats. */
    { "a.csv", TEXT(""), "table 0+0+0" },
    { "a.csv", TEXT("\0\0\0\0\0\0\0\0"), "table 0+0+0" },
    { "a.dat", TEXT(PEOPLE), "table 3+1+0" },
    { "000000_0", TEXT("1\001a\001b\n2\001c\001d\n"), "table 2+0+0" },
    { "a.txt", TEXT("id~name\n1~a, b\n2~c\n"), "table 2+1+0" },
    { "a.csv", TEXT("Name;Preis\nTee;1,50\nBrot;2,25\n"), "table 2+1+0" },
    { "a.txt", TEXT("Dear all,\nthe files are late, sorry.\nMore soon\nBye"), "lines 4+0+0?" },
    { "a.jsonl", TEXT(EVENTS "\n"), "json 2+0+0" },
    { "a.json", TEXT(EVENTS), "json 2+0+0" },
    { "a.json", TEXT("[\n{\"id\":1},\n{\"id\":2}\n]\n"), "other" },
    { "a.json", TEXT("{\"rows\":[1,2]}\n"), "other" },
    { "a.dat", TEXT("<rows>\n<row/>\n</rows>\n"), "other" },
    { "a.txt", TEXT("<TICKER>,<CLOSE>\nA,1.5\nB,2.5\n"), "table 2+1+0" },
    { "reads", TEXT("@r1\nACGT\n+\nIIII\n"), "other" },
    { "dump", TEXT("-- MySQL dump\nINSERT INTO t VALUES (1,2);\n"), "other" },
    { "a.py", TEXT("a,b = 1,2\nc,d = 3,4\n"), "other" },
    { "a.csv", TEXT("<!DOCTYPE html>\n<html>no, sorry</html>\n"), "lines 2+0+0" },
    { "a.nc", TEXT("CDF\001\0\0\0\003\n"), "binary" },
    { "a.csv", TEXT("PK\003\004 and more, of a workbook\n"), "binary" },
    { "a.dat", TEXT("0001ANN       001500002BOB       002250003CY        00900"), "binary" },
    /* Encodings and ends. */
    { "a.csv", TEXT("\xef\xbb\xbf\"a\nb\",n\r\nx,1\r\n\r\ny,2\r\n\032"), "table 2+1+0" },
    { "a.csv", TEXT("id,n\r1,2\r3,4"), "table 2+1+0" },
    { "a.csv", TEXT("\xff\xfen\0,\0m\0\n\0\n\001,\0x\0\n\0"), "table 1+1+0" },
    { "a.txt", TEXT("\xfe\xff\0n\0\t\0m\0\n\001\n\0\t\0x"), "table 1+1+0" },
    { "a.csv", TEXT("sep=;\nid;name\n1;a,b\n;\n;\n \n"), "table 1+2+0" },
    { "a.csv", TEXT("id,name\n1,a\0b\n,\n2,c\n\0\0\0\0"), "table 3+1+0" },
    /* Rows that are like others. */
    { "a.psv", TEXT("H|20310105\nhour|count\n1|70\n2|15\nT|2\n"), "table 2+2+1 =2" },
    { "a.csv", TEXT("isin,n\nUS01,1\nUS02,2\nTRAILER,3\n"), "table 2+1+1 =3" },
    { "a.psv", TEXT("name|isin|key\nAnn|US01|71\nBob|US02|15\nEND|20310105|3\n"), "table 2+1+1 =3" },
    { "a.psv", TEXT("ccy|n|units\nUSD|1|70\nEUR|2|15\nTRL|3|42\n"), "table 3+1+0" },
    { "a.psv", TEXT("H|ACME|20310105\ntype|sku|qty\nD|US01|7\nD|US02|9\nT|2\n"), "table 2+2+1 =2" },
    { "a.jsonl", TEXT(EVENTS "{\"summary\":{\"shard\":{\"count\":8}}}\n"), "json 3+0+0" },
    /* Quotes. */
    { "a.csv", TEXT("id,a,b\n1,\"x,y\n2,z\",w\n3,c,d\n"), "table 2+1+0" },
    { "a.csv", TEXT("id,note\n1,\"one\ntwo\nthree\"\n2, \"four\n\nfive\"\n3,six"), "table 3+1+0" },
    { "a.csv", TEXT("note\n\"one\ntwo\"\nthree\n"), "table 2+1+0" },
    { "a.csv", TEXT("id,note\n1,\"a \\\"b\\\"\nc\"\n2,\"5\\\"\"\n3,d\n"), "table 3+1+0" },
    { "a.csv", TEXT("id,path\n1,\"C:\\in\\\"\n2,\"D:\\\"\n"), "table 2+1+0" },
    { "a.psv", TEXT(PEOPLE "4|5\" disk|1\n5|x|2\n"), "table 5+1+0" },
    { "a.psv", TEXT(PEOPLE "4|\"Big Joe|1\n5|x|2\n6|y|3\n"), "table 6+1+0" },
    { "a.psv", TEXT(PEOPLE "4|\"Big Joe|1\n5|x|2\n6|5\" disk|3\n"), "table 6+1+0" },
    { "a.psv", TEXT(PEOPLE "4|\"Big Joe|1\n5|x|2\n6|size 5\"|3\n"), "table 6+1+0" },
    { "a.psv", TEXT(PEOPLE "4|\"Big Joe|1\nTRAILER|4\n"), "table 4+1+1 =4" },
    { "a.psv", TEXT(PEOPLE "4|\"Big Joe|1"), "table 4+1+0" },
    /* The first row. */
    { "a.csv", TEXT("id,name\n"), "table 0+1+0" },
    { "a.csv", TEXT("1,Ann\n"), "table 1+0+0" },
    { "a.csv", TEXT("Ann,NA,3\nBob,1.5,4\nCy,2.5,5\n"), "table 3+0+0" },
    { "a.csv", TEXT("Vorname,Ort\nAnn,Bonn\nBob,Ulm\n"), "table 2+1+0" },
    { "a.csv", TEXT("Ann,Bonn\nBob,Ulm\nCy,Bonn\n"), "table 3+0+0" },
    { "a.csv", TEXT("A001,Ann\nA002,Bob\n"), "table 2+0+0" },
    { "a.csv", TEXT("2031-01-05,Ann\n2031-01-06,Bob\n"), "table 2+0+0" },
    { "a.csv", TEXT("Land,2019,2020\nPeru,1.5,2\nChad,3,4\n"), "table 3+0+0?" },
    { "a.csv", TEXT("country,2019,2020\nPeru,1.5,2\nChad,3,4\n"), "table 2+1+0" },
    { "a.csv", TEXT(",0,1\n0,1.5,2\n1,3,4\n"), "table 3+0+0?" },
    { "a.csv", TEXT("fruit\napple\npear\n"), "table 3+0+0?" },
    { "a.txt", TEXT("isin\nUS0378331005\nDE0005140008\n"), "lines 2+1+0" },
    { "a.csv", TEXT("#ff0000,red\n#00ff00,green\n"), "table 2+0+0" },
    { "a.csv", TEXT("H,17.5,100\nIBM,9.25,800\nT,3.5,450\n"), "table 3+0+0" },
    { "a.csv", TEXT("1,\"a,b\"\n2,c\n2,d\n2,e\n"), "table 4+0+0" },
    { "a.csv", TEXT("Ann,,\nBob,1,2\nCy,3,4\n"), "table 3+0+0?" },
    { "a.csv", TEXT("c1,c2\na1,b1\na2,b2\n"), "table 2+1+0" },
    { "a.csv", TEXT("x,y\na,b\nc,d\ne,f\n"), "table 3+1+0" },
    { "a.csv", TEXT("US,United States\nDE,Germany\nFR,France\nIT,Italy\n"), "table 4+0+0?" },
    /* Headers above it. */
    { "a.psv", TEXT("20310105|2\nA|x|1|2\nB|y|3|4\n"), "table 2+1+0" },
    { "a.csv", TEXT("Daily prices,,\n,,\n" PRICES), "table 3+2+0" },
    { "a.csv", TEXT("Daily prices\nAs of:,2031-01-05\n\n" PRICES), "table 3+3+0" },
    { "a.csv", TEXT("# made by \"x, \"y\n# Record count: 3\n" PRICES), "table 3+3+0 =3" },
    { "a.vcf", TEXT("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\nchr1\t5\t.\nchr1\t9\t.\n"), "table 2+2+0" },
    { "a.sam", TEXT("@HD\tVN:1.6\n@SQ\tSN:c\tLN:9\nr1\t0\tc\t1\nr2\t0\tc\t5\n"), "table 2+2+0" },
    { "a.psv", TEXT("HDR|PEOPLE|20310105\n" PEOPLE "TRL|20310105|0000003\n"), "table 3+2+1 =3" },
    { "a.csv", TEXT("H,20310105\nD,Ann,Bonn\nT,1\n"), "table 1+1+1 =1" },
    { "a.csv", TEXT("H,20310105,\nD,Ann,5\nD,Bob,6\nT,7,\n"), "table 2+1+1 =7" },
    { "a.csv", TEXT("H,20310105\nT,0\n"), "table 0+1+1 =0" },
    { "a.dat", TEXT("01|20310105\n02|Ann|5\n02|Bob|6\n99|2\n"), "table 2+1+1 =2" },
    { "a.out",
      TEXT("START-OF-FILE\nPROGRAMNAME=getdata\n\nSTART-OF-FIELDS\nPX_LAST\nEND-OF-FIELDS\nSTART-OF-DATA\n"
           "A US|0|1|1.5|\nB US|0|1|2.5|\nEND-OF-DATA\nDATARECORDS=3\nTIMEFINISHED=Sun Jan 5\nEND-OF-FILE\n"),
      "table 2+6+4 =3" },
    /* Trailers. */
    { "a.psv", TEXT(PEOPLE "TRAILER|7"), "table 3+1+1 =7" },
    { "a.psv", TEXT(PEOPLE "TRAILER|0003|\n"), "table 3+1+1 =3" },
    { "a.psv", TEXT(PEOPLE "END|2031-01-05|40\n"), "table 3+1+1 =40" },
    { "a.psv", TEXT(PEOPLE "END|20310105|235959\n"), "table 3+1+1" },
    { "a.psv", TEXT(PEOPLE "FOOTER|people_7.psv|12.75|1|5\n"), "table 3+1+1 =5" },
    { "a.psv", TEXT(PEOPLE "TRL|batch=4|records=9\n"), "table 3+1+1 =9" },
    { "a.psv", TEXT(PEOPLE "TRL0000123\n"), "table 3+1+1 =123" },
    { "a.psv", TEXT(PEOPLE "EOF"), "table 3+1+1" },
    { "a.psv", TEXT(PEOPLE "Total||12.75\n"), "table 3+1+1" },
    { "a.psv", TEXT(PEOPLE "\n3 rows selected.\n\nElapsed: 00:00:01\n"), "table 3+1+2 =3" },
    { "a.csv", TEXT(PRICES "T,9\n"), "table 3+1+1 =9" },
    { "a.csv", TEXT(PRICES "T,9,\n"), "table 3+1+1 =9" },
    { "a.csv", TEXT(PRICES "\"T\",\"3\"\n"), "table 3+1+1 =3" },
    { "a.csv", TEXT(PRICES "Total records: 1,234\n"), "table 3+1+1 =1234" },
    { "a.csv", TEXT(PRICES "Record Count,3,\n"), "table 3+1+1 =3" },
    { "a.csv", TEXT(PRICES "\n(1,234 rows affected)\n"), "table 3+1+1 =1234" },
    { "a.csv", TEXT(PRICES "\nSource: the exchange"), "table 3+1+1" },
    { "a.txt", TEXT(" id | name\n----+-----\n  1 | Ann\n  2 | Bob\n(2 rows)\n\n"), "table 2+2+1 =2" },
    { "a.dat", TEXT("HDR20310105\n" FIXED "TRL0000004"), "lines 3+1+1 =4" },
    { "a.dat", TEXT("H20310105\n" FIXED "T203101050000009    \n"), "lines 3+1+1 =9" },
    { "a.dat", TEXT(FIXED "T0000003000000001275\n"), "lines 3+0+1 =3" },
    { "a.jsonl", TEXT(EVENTS "{\"type\":\"trailer\",\"count\":5}\n"), "json 2+0+1 =5" },
    { "a.jsonl", TEXT("{\"type\":\"header\"}\n" EVENTS "{\"record_count\": 2}"), "json 2+1+1 =2" },
    { "a.csv", TEXT("ticker,n\nAA,10\nBB,20\nT,2\n"), "table 2+1+1 =2" },
    { "a.csv", TEXT(PRICES "3\n"), "table 3+1+1" },
    { "a.txt", TEXT("one\ntwo\nthree\nT,5\n"), "lines 3+0+1? =5" },
    { "a.txt", TEXT("id name\n-- ----\n1  Ann\n\n(1 row affected)\n\nCompletion time: 08:00\n"),
      "lines 1+2+2 =1" },
    /* Data that looks like one. */
    { "a.ctl", TEXT("NAME=a.csv\nDATE=203101\nSIZE=123456\nRECORDS=500\n"), "lines 2+1+1" },
    { "a.csv", TEXT(PRICES "T,17.25,4\n"), "table 4+1+0" },
    { "a.csv", TEXT(PRICES "T,,\n"), "table 4+1+0" },
    { "a.csv", TEXT(PRICES "TRL,1.25,90\n"), "table 4+1+0" },
    { "a.csv", TEXT("event,day,n\nSTART,2031-01-05,1\nEND,2031-01-06,2\n"), "table 2+1+0" },
    { "a.csv", TEXT("kind,stock\ncar,5\ntrailer,7\n"), "table 2+1+0" },
    { "a.csv", TEXT("key,value\nfile,a.csv\nsize,10\nrecord_count,500\n"), "table 3+1+0" },
    { "a.psv", TEXT(PEOPLE "99|Unknown|\n"), "table 4+1+0" },
    { "a.psv", TEXT(PEOPLE "T1000|5|3\n"), "table 4+1+0" },
    { "a.txt", TEXT("T0001\nT0002\nT0003\n"), "lines 3+0+0" },
    { "a.log", TEXT("load began\nconnected to db\n500 rows affected\n"), "lines 2+0+1?" },
    { "a.jsonl", TEXT("{\"type\":\"film\",\"count\":9}\n{\"type\":\"trailer\",\"count\":5}\n"),
      "json 2+0+0" },
    /* Cuts. */
    { "a.csv", TEXT(PRICES "T,17.2"), "table 4+1+0 fields" },
    { "a.psv", TEXT(PEOPLE "4|Di"), "table 4+1+0 fields" },
    { "a.psv", TEXT(PEOPLE "4|\0\0\0\0"), "table 4+1+0 fields" },
    { "a.psv", TEXT(PEOPLE "4|Di|"), "table 4+1+0" },
    { "a.psv", TEXT(PEOPLE "4|Di\n5|Ed|1\n6|Flo"), "table 6+1+0" },
    { "a.csv", TEXT("id,note\n1,\"a\"\n2,\"b"), "table 2+1+0 quotes" },
    { "a.csv", TEXT("id,note\n1,a\n2,\"b, c\nd, e\nf, g\n"), "table 2+1+0 quotes" },
    { "a.jsonl", TEXT(EVENTS "{\"id\":3,\"v\":{\"w\":1}"), "json 3+0+0 json" },
    { "a.jsonl", TEXT(EVENTS "{\"id\":NaN}"), "json 3+0+0" },
    { "a.dat", TEXT(FIXED "D0004DI"), "lines 4+0+0 width" },
};

#endif
