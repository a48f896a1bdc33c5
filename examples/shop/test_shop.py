import unittest

from shop import total


class TotalTest(unittest.TestCase):
    def test_an_empty_cart_is_free(self):
        self.assertEqual(total([]), 0)

    def test_each_item_counts(self):
        self.assertEqual(total(["tea", "mug"]) - total(["tea"]), 12)
