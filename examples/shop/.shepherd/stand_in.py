"""Plays the agent in Shepherd's guide, with no model and no key.

Like a real agent, it reads messages at a prompt, edits files, and answers with
"shepherd done" or "shepherd ask". It knows only the guide's tasks.
"""

import re
import subprocess
import sys
import tty
from pathlib import Path

SHOP = Path("shop.py")
RETURN = "    return amount\n"


def shepherd(*args):
    subprocess.run(["shepherd", *args], check=False)


def replace(old, new):
    SHOP.write_text(SHOP.read_text().replace(old, new, 1))


def add_receipt(_):
    Path("receipt.py").write_text(
        "from shop import total\n\n\n"
        "def receipt(cart):\n"
        '    return "\\n".join([*cart, f"total: {total(cart)}"])\n'
    )
    shepherd("done", "Added receipt.py")


def thank_the_customer(_):
    receipt = Path("receipt.py")
    receipt.write_text(receipt.read_text().replace('"])', '", "Thank you!"])'))
    shepherd("done", "The receipt ends with thanks")


def ask_about_discount(_):
    shepherd("ask", "parent", "How many percent off?")


def add_discount(reply):
    percent = re.search(r"\d+", reply[1])
    if not percent:
        shepherd("ask", "parent", "How many percent off, in digits?")
        return
    replace(RETURN, f"    if amount >= 50:\n        amount -= amount * {percent[0]} // 100\n" + RETURN)
    shepherd("done", f"Orders of 50 or more get {percent[0]}% off")


def add_shipping(_):
    # It forgets the empty cart, so that the guide can show a check that fails.
    replace(RETURN, "    amount += 4\n" + RETURN)
    shepherd("done", "Shipping costs 4")


def mend_shipping(_):
    replace("    amount += 4\n", "    if cart:\n        amount += 4\n")
    shepherd("done", "Shipping costs 4, unless the cart is empty")


def keep_both_sides(_):
    SHOP.write_text(re.sub(r"(?ms)^\|{7}.*?(?=^={7})|^[<=>]{7}[^\n]*\n", "", SHOP.read_text()))
    shepherd("done", "Kept both changes")


def write_page(task):
    Path(f"{task[1]}.md").write_text(f"# {task[1].capitalize()}\n\nAsk at the counter.\n")
    shepherd("done", f"Wrote {task[1]}.md")


def give_up(_):
    shepherd("done", "--status", "failed", "The stand-in knows only the guide's tasks")


# The first pattern that a message matches decides.
SCRIPT = [
    (r"conflict marker", keep_both_sides),
    (r"FAIL: test_an_empty_cart", mend_shipping),
    (r"\[shepherd\] Reply [^:]*:(.*)", add_discount),
    (r"Add a receipt", add_receipt),
    (r"Thank the customer", thank_the_customer),
    (r"discount", ask_about_discount),
    (r"for shipping", add_shipping),
    (r"help page on (\w+)", write_page),
    (r"\[shepherd\] Task", give_up),
]


def answer(message):
    for pattern, act in SCRIPT:
        if found := re.search(pattern, message, re.DOTALL):
            act(found)
            return


def read_message():
    """Reads up to Enter. A line end inside a paste is part of the message."""
    print("> ", end="", flush=True)
    message, pasting = "", False
    while key := sys.stdin.read(1):
        if key == "\x1b":
            pasting = sys.stdin.read(5) == "[200~"
            continue
        key = key.replace("\r", "\n")
        print(key, end="", flush=True)
        if key == "\n" and not pasting:
            return message
        message += key
    sys.exit()


tty.setcbreak(sys.stdin)
print("\x1b[?2004h", end="")  # asks the terminal to mark pastes
answer(" ".join(sys.argv[1:]))
while True:
    answer(read_message())
