package linkfile

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// fence begins and ends a block of code in Markdown.
const fence = "```"

const exportTable = "export the table of links as CSV with a header, or as JSON"

var (
	// sqlDump matches a dump's banner or its first statement, so a title that quotes SQL does not.
	sqlDump = regexp.MustCompile(`(?i)\A(?:\s+|--.*\n|#.*\n|/\*(?s:.*?)\*/;?)*(?:` + strings.Join([]string{
		`-- *(?:mysql|mariadb|phpmyadmin|adminer|postgresql)\b.*dump`, `/\*M?!\d`,
		`(?:insert|replace)(?: +\w+){0,2} +into +\S+\s*(?:\(|values|set )`, `create +table +(?:if not exists +)?\S+\s*\(`,
		`(?:create|drop) +(?:table|database|schema) .*;`, `set +\S+ *=.*;`, `(?:set +names|use|lock +tables|pragma) .*;\s*\n`,
		`(?:begin|start)(?: +transaction)?;`, `copy .* from stdin`,
	}, "|") + `)`)
	otherSQL    = regexp.MustCompile(`(?im)^(?:-- *postgresql database dump|pragma |copy .* from stdin)`)
	serverRules = regexp.MustCompile(`\A(?:\s+|#.*\n)*(?:Redirect(?:Match|Permanent)? +(?:\d+ +|permanent +)?[/^]|Rewrite(?:Engine|Rule|Cond) |rewrite +[/^]|location +[=/~])`)
	// framedJSON matches JSON below a comment or a Markdown fence.
	framedJSON = regexp.MustCompile(`\A(?:\s*(?://|#|/\*|` + fence + `).*\n)+\s*(?:\{\s*"|\[\s*[{"])`)
	markup     = regexp.MustCompile(`\A\s*<(?:[?!]|[A-Za-z][\w:-]*(?:>\s*<| [^>]*=))`)
)

func isSQL(head []byte) bool { return sqlDump.Match(head[:min(len(head), 8<<10)]) }

// refuseOtherKinds names the files that would be mistaken for a table of faulty rows.
func refuseOtherKinds(head []byte) error {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) })
	}
	top := head[:min(len(head), 8<<10)]
	switch mediaType := http.DetectContentType(head); {
	case len(bytes.TrimSpace(head)) == 0:
		return errors.New("the file is empty")
	case starts("PK\x03\x04", "\xd0\xcf\x11\xe0"):
		return errors.New("this is a workbook or a zip archive; save the sheet as CSV (UTF-8), or unpack the archive")
	case starts("\x1f\x8b"):
		return errors.New("the file is compressed; unpack it first, or pipe it: zcat FILE | slugring import -")
	case starts("BZh9", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!\x1a"), len(head) > 262 && string(head[257:262]) == "ustar" && head[99] == 0:
		return errors.New("the file is compressed or an archive; unpack it first")
	case starts("slugring backup "):
		return errors.New("this is a backup; load it with slugring restore")
	case starts("SQLite format 3\x00"):
		return errors.New("this is an SQLite database; " + exportTable + ", as with sqlite3 -header -csv FILE 'select * from TABLE'")
	case starts("PGDMP"), isSQL(head) && otherSQL.Match(top):
		return errors.New("this is an SQL dump of another database than MySQL, which import does not read; load it into its database, and " + exportTable)
	case serverRules.Match(top):
		return errors.New("these are a web server's redirect rules; write them as a table with the header slug,destination")
	case framedJSON.Match(top):
		return errors.New("this is JSON below a comment or a Markdown fence, which JSON does not allow; remove all that is not JSON")
	case markup.Match(top):
		return errors.New("found neither a table, JSON nor a list of URLs: this is HTML or XML. " +
			"Export the links as CSV or JSON, and check that the download was not a sign-in or error page")
	case starts("%PDF-", `{\rtf`):
		return errors.New("this is a PDF or RTF document; save the links as CSV (UTF-8) or plain text")
	case strings.HasPrefix(mediaType, "image/") && bytes.IndexByte(top, 0) >= 0:
		return fmt.Errorf("this is a picture (%s); %s", mediaType, exportTable)
	case bytes.Count(top, []byte{0}) > len(top)/3 && !bytes.Contains(top, []byte("://")):
		return errors.New(`the file is not UTF-8 text; if it is UTF-16 with no byte-order mark, save it as UTF-8 ("CSV UTF-8" in Excel)`)
	}
	return nil
}
