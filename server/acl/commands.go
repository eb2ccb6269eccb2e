package acl

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"feedline/engine/refusal"
	"feedline/server/command"
)

const (
	defaultPasswordBits = 256
	maxPasswordBits     = 4096

	errNoFile = refusal.Error("ERR this node was started without --aclfile")
)

// Commands returns ACL and its subcommands.
func (us *Users) Commands() []command.Command {
	return command.Group("server", 0, []command.Command{{
		Name: "ACL WHOAMI", Arity: 2, Flags: command.NeedsClient, Read: whoAmI,
		Summary: "Replies with the connection's user.", Cost: "O(1)",
	}, {
		Name: "ACL CAT", Syntax: "[category]", Arity: -2, Read: listCategories,
		Summary: "Lists the categories, or the commands of one.", Cost: "O(commands)",
	}, {
		Name: "ACL GENPASS", Syntax: "[bits]", Arity: -2, Read: generatePassword,
		Summary: "Replies with a random password.", Cost: "O(1)",
	}, {
		Name: "ACL USERS", Arity: 2, Flags: command.Admin, Read: us.lister(func(r *Rules) string { return r.name }),
		Summary: "Lists the users' names.", Cost: "O(users)",
	}, {
		Name: "ACL LIST", Arity: 2, Flags: command.Admin, Read: us.lister((*Rules).line),
		Summary: "Lists the users with their rules.", Cost: "O(users)",
	}, {
		Name: "ACL GETUSER", Syntax: "username", Arity: 3, Flags: command.Admin, Read: us.getUser,
		Summary: "Describes a user.", Cost: "O(rules)",
	}, {
		Name: "ACL SETUSER", Syntax: "username [rule ...]", Arity: -3, Flags: command.Admin, Read: us.setUser,
		Summary: "Makes a user on this node, or adds to their rules.", Cost: "O(rules)",
	}, {
		Name: "ACL DELUSER", Syntax: "username [username ...]", Arity: -3, Flags: command.Admin, Read: us.deleteUsers,
		Summary: "Deletes users on this node, and closes their connections.", Cost: "O(clients)",
	}, {
		Name: "ACL DRYRUN", Syntax: "username command [arg ...]", Arity: -4, Flags: command.Admin, Read: us.dryRun,
		Summary: "Replies OK, or with why the user may not run the command.", Cost: "O(rules)",
	}, {
		Name: "ACL LOAD", Arity: 2, Flags: command.Admin, Read: us.onFile(us.load),
		Summary: "Reads this node's ACL file again. A file with an error changes nothing.", Cost: "O(users)",
	}, {
		Name: "ACL SAVE", Arity: 2, Flags: command.Admin, Read: us.onFile(us.save),
		Summary: "Writes the users to this node's ACL file.", Cost: "O(users)",
	}})
}

func whoAmI(c *command.Call, _ [][]byte) error {
	c.BulkString(c.User.(*User).Name())
	return nil
}

func listCategories(c *command.Call, args [][]byte) error {
	names := command.Categories()
	if len(args) > 3 {
		return c.Command.WrongArity()
	}
	if len(args) == 3 {
		category := strings.ToLower(string(command.Excerpt(args[2])))
		if !slices.Contains(names, category) {
			return refusal.Errorf("ERR Unknown category '%s'", command.Excerpt(args[2]))
		}
		names = nil
		for _, cmd := range c.Table.All {
			if slices.Contains(cmd.Categories(), category) {
				names = append(names, cmd.Label)
			}
		}
	}
	c.BulkStrings(names...)
	return nil
}

func generatePassword(c *command.Call, args [][]byte) (err error) {
	bits := int64(defaultPasswordBits)
	if len(args) > 3 {
		return c.Command.WrongArity()
	}
	if len(args) == 3 {
		if bits, err = command.ParseInteger(args[2]); err != nil || bits < 1 || bits > maxPasswordBits {
			return refusal.Errorf("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to %d", maxPasswordBits)
		}
	}
	random := make([]byte, (bits+7)/8)
	_, err = rand.Read(random)
	c.BulkString(hex.EncodeToString(random)[:(bits+3)/4])
	return err
}

func (us *Users) lister(describe func(*Rules) string) command.ReadHandler {
	return func(c *command.Call, _ [][]byte) error {
		us.lock.RLock()
		defer us.lock.RUnlock()
		c.BulkStrings(us.sortedLocked(describe)...)
		return nil
	}
}

func (us *Users) getUser(c *command.Call, args [][]byte) error {
	u := us.Find(string(args[2]))
	if u == nil {
		c.Null()
		return nil
	}
	r := u.rules.Load()
	c.Map(6)
	c.BulkString("flags")
	c.Set(len(r.flags()))
	for _, flag := range r.flags() {
		c.BulkString(flag)
	}
	c.BulkString("passwords")
	c.BulkStrings(r.hashes...)
	c.TextField("commands", strings.Join(r.commands, " "))
	c.TextField("keys", strings.Join(r.keyRules(), " "))
	c.TextField("channels", strings.Join(r.channelRules(), " "))
	c.BulkString("selectors")
	c.Array(0)
	return nil
}

func (us *Users) setUser(c *command.Call, args [][]byte) error {
	name := string(args[2])
	if name == "" || hasSpace(name) {
		return refusal.Error("ERR Usernames can't contain spaces or null characters")
	}
	var added []string
	for _, rule := range args[3:] {
		added = append(added, string(rule))
	}
	us.lock.Lock()
	defer us.lock.Unlock()
	rules := newRules(us.table, name)
	if u := us.byName[name]; u != nil {
		rules = u.rules.Load()
	}
	rules, err := rules.with(us.table, added)
	if err != nil {
		return refusal.Errorf("ERR Error in ACL SETUSER modifier %s", err)
	}
	us.setLocked(rules)
	c.OK()
	return nil
}

func (us *Users) deleteUsers(c *command.Call, args [][]byte) error {
	if slices.ContainsFunc(args[2:], func(name []byte) bool { return string(name) == DefaultUser }) {
		return refusal.Error("ERR The 'default' user cannot be removed")
	}
	us.lock.Lock()
	defer us.lock.Unlock()
	before := len(us.byName)
	for _, name := range args[2:] {
		if us.byName[string(name)] != nil {
			us.deleteLocked(string(name))
		}
	}
	c.Integer(int64(before - len(us.byName)))
	return nil
}

func (us *Users) dryRun(c *command.Call, args [][]byte) error {
	u := us.Find(string(args[2]))
	switch cmd, err := c.Table.Resolve(args[3:]); {
	case u == nil:
		return refusal.Errorf("ERR User '%s' not found", command.Excerpt(args[2]))
	case cmd == nil:
		return refusal.Errorf("ERR Command '%s' not found", command.Excerpt(args[3]))
	case err != nil:
		return err
	default:
		if denial := u.rules.Load().Check(cmd, args[3:]); denial != nil {
			c.BulkString(denial.Detail())
		} else {
			c.OK()
		}
		return nil
	}
}

func (us *Users) onFile(use func() error) command.ReadHandler {
	return func(c *command.Call, _ [][]byte) error {
		if us.File == "" {
			return errNoFile
		}
		c.OK()
		return use()
	}
}

// save replaces the file whole, with one that only its owner can read.
func (us *Users) save() error {
	us.lock.Lock()
	defer us.lock.Unlock()
	f, err := os.CreateTemp(filepath.Dir(us.File), ".acl-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(strings.Join(us.sortedLocked((*Rules).line), "\n") + "\n")
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), us.File)
}
