PRICES = {"tea": 3, "mug": 12, "pot": 40}


def total(cart):
    amount = sum(PRICES[item] for item in cart)
    return amount
