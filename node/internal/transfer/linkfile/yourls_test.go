package linkfile

import (
	"fmt"
	"strings"
	"testing"
)

const (
	urlTable = "CREATE TABLE IF NOT EXISTS `go_url` (\n  `keyword` varchar(100) NOT NULL DEFAULT '',\n  `url` text NOT NULL COMMENT 'a, (b',\n" +
		"  `title` text,\n  `timestamp` timestamp NOT NULL DEFAULT current_timestamp(),\n  `ip` varchar(41),\n  `clicks` int(10) unsigned,\n" +
		"  PRIMARY KEY (`keyword`),\n  KEY `ip` (`ip`,`clicks`)\n) ENGINE=InnoDB;\n"
	twoLinks = "('a','https://a.test/?x=1;y=(2)','It\\'s \\\"a\\\", -- b','2024-05-06 07:08:09','192.0.2.1',12),\n('b','https://b.test',NULL,'0000-00-00 00:00:00','',0);\n"
	linkA    = `a > https://a.test/?x=1;y=(2) title=It's "a", -- b created=2024-05-06 07:08:09 clicks=12`
	linkB    = "b > https://b.test"
)

func TestEachToolsDumpGivesTheSameLinks(t *testing.T) {
	const named = " (`keyword`, `url`, `title`, `timestamp`, `ip`, `clicks`) VALUES\n"
	otherTables := "INSERT INTO `wp_links` (`id`, `url`) VALUES (1,'https://other.test'),(-2.5,'" + strings.Repeat("x", 2*maxRowBytes) + "');\n"
	for _, dump := range []string{
		"-- MySQL dump 10.13\n/*!40101 SET NAMES utf8mb4 */;\n" + urlTable + "LOCK TABLES `go_url` WRITE;\nINSERT INTO `go_url` VALUES " + twoLinks + "UNLOCK TABLES;\n",
		"/*M!999999\\- enable the sandbox mode */\n" + otherTables + "INSERT  IGNORE INTO `db`.`url` VALUES " + twoLinks,
		"-- phpMyAdmin SQL Dump\nSET time_zone = \"+00:00\";\nSTART TRANSACTION;\n" + urlTable + "# it's a comment\nINSERT INTO `go_url`" + named + twoLinks + "COMMIT;",
		"\ufeffreplace into \"links\"" + strings.ReplaceAll(named+twoLinks, "\n", "\r\n"),
		"INSERT INTO y_url (clicks, url, keyword, title, timestamp) VALUES (12, _binary 'https://a.test/?x=1;y=(2)', 0x61, 'It''s \"a\", -- b', '2024-05-06 07:08:09');\n" +
			"INSERT INTO y_url (keyword, url) VALUE (UNHEX('62'), \"https://b.test\");",
	} {
		expect(t, dump, linkA, linkB)
	}
}

func TestADamagedDumpIsNamed(t *testing.T) {
	whole := urlTable + "INSERT INTO `go_url` VALUES " + twoLinks
	for end := len(urlTable) + len("INSERT INTO `go_url` "); end < len(whole)-1; end++ {
		expect(t, whole[:end], "stopped: the SQL dump is cut off…")
	}
	expect(t, urlTable+"INSERT INTO go_url VALUES ('a','a.test'),\n('b',CONCAT('b','.test'),'','','',0);",
		"line 11: the row has 2 values and its table 6 columns", "line 12: the row's value 2 is an SQL expression…")
}

func TestNoRowsArePassedOverInSilence(t *testing.T) {
	const a, b = "INSERT INTO url (keyword, url) VALUES ('a','a.test')", "INSERT INTO url (keyword, url) VALUES ('b','b.test')"
	for _, rest := range []string{
		"\n" + b, ";\nWarning: something\n" + b, ";\n\x1b[31m" + b, ";\n('b','b.test')", "\n.('b','b.test')",
		";CREATE TABLE t (c int)\n" + b, " ON DUPLICATE KEY UPDATE url=url\n" + b, ";\nLOAD DATA INFILE 'f' INTO TABLE url",
	} {
		expect(t, a+rest+";", fmt.Sprintf("stopped: line %d: the SQL dump has …", 1+strings.Count(rest, "\n")))
	}
	for _, rest := range []string{
		";\n\ufeff" + b, ";" + strings.ReplaceAll(b, " ", "\u00a0"), " AS new ON DUPLICATE KEY UPDATE url=new.url;" + b,
		";\nDELIMITER $$\nCREATE TRIGGER t AFTER INSERT ON url FOR EACH ROW BEGIN SET @a=1; IF @a THEN INSERT INTO seen VALUES (1); END IF; END\n$$\nDELIMITER ;\n" + b,
	} {
		expect(t, a+rest+";", "a > a.test", "b > b.test")
	}
}

func TestLinksThatAPluginClosedStayOut(t *testing.T) {
	links := "INSERT INTO `go_url` VALUES " + twoLinks
	password := `INSERT INTO go_options VALUES (7,'matthew_pwprotection','{\"a\":\"hash\"}'),(8,'active_plugins','a:1:{i:0;s:15:\"gate/plugin.php\";}');` + "\n"
	expect(t, password+links, "line 2: it had a password…", linkB)
	expect(t, links+"INSERT INTO expiry (keyword, type) VALUES ('b','clock');", linkA, "line 2: a plugin gave it an expiry…")
	if _, notes := summarize(strings.NewReader(password+links), ""); !strings.Contains(fmt.Sprint(notes), `the plugins ["gate"]`) {
		t.Errorf("no note names the plugin: %q", notes)
	}
}

func TestTheLogDatesItsOwnLinksClicks(t *testing.T) {
	const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:120.0) Gecko/20100101 Firefox/120.0"
	log := "INSERT INTO `go_log` VALUES (1,'2021-01-01 00:00:00','a','direct','','',''),(2,'2024-06-01 10:16:00','a','https://www.news.test/x','" + firefox + "','192.0.2.7','de')," +
		"(3,'2024-06-01 10:29:59','a','https://news.test/y','" + firefox + "','192.0.2.8','DE'),(4,'2024-06-02 00:00:00','gone','direct','','','');\n" +
		"INSERT INTO `other_log` VALUES (1,'2024-06-01 10:16:00','b','direct','','','');\n"
	links := "INSERT INTO `go_url` VALUES " + twoLinks
	for _, dump := range []string{log + links, links + log} {
		got := ""
		err := Read(strings.NewReader(dump), Options{Note: func(string) {}}, func(row Row) error {
			if row.Past == nil {
				return nil
			}
			read, err := row.Past.Read(t.Context())
			for _, g := range read.Groups() {
				got += fmt.Sprintln(row.Link.Slug, g.Time.Format("2006-01-02 15:04"), g.Count, g.Referrer, g.Country, g.Browser, g.System)
			}
			return err
		})
		if want := "a 2024-06-01 10:15 2 news.test DE Firefox Linux\n"; got != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
