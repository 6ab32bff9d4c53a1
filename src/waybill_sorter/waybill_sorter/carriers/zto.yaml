format_version: 1
name: ZTO
patterns:
  - "{999}- ?{99-99} {XX}"
  - "{999}-{99-99X?X?X?X?}-{XX}"
# The logo is a wordmark set in Noto Sans CJK (SIL Open Font License), not the carrier's artwork.
layouts:
  - size: [76, 130]
    logos: [[3, 2, 24.2, 8.5]]
    barcode: [6, 15, 64, 13]
    code: [7, 35, 62, 6.5]
    logo_picture: &wordmark !!binary |
      iVBORw0KGgoAAAANSUhEUgAAAFsAAAAgCAAAAABYuFtHAAACbklEQVRIx9VWSZLDIAzEKX+xeWTrkQzawMRhnMscRpXC
      QYhGOxytBNVSWL6gWoDtBhFbDJmW1CdskwgbL/vQgoOxYYrD9zpgyOywY3lRjHvsVJImFbNzYzkgcrQOY2aKSN+Eq/Fz
      VDZrqSxHuKrTUVo5Wp3SGMAq0xldA6nKl4Iwoc/RoWQe0xyrn31ctevshrvSDJvd5ZjOTh8tJkwfUkl9Syr73CcEu5Uy
      rOo6YXi/KoLliUia2o2FrAgjJBnLJaZLLGG2mOuYsVySZZFu7fWYz5zBH4eUr2iHXY9O1YMnOtQIOMwAfJQWN61EWu78
      Leu/1ZFInszzRhZJpiG3+T3wGCVcY+KlPfqEBjalZdXkjOScogMxuHKNPt4smAVxRBxkfs/HiJiOIu9YrgmX0GbO0hfP
      sSjze/cOVn5CF1k7YZRD18S27PPbKi3Sjz699qprCbs0s2Sbr5y3Hvy5iVe5tfEu2TtUW42k2UdRt+39LZ9yZ4kCIkvC
      GQKmSNweu7sBoceoZ+ovfQJ3B8vlq9ImRW9a3GGbJEYbwnAuc4Gjg1iZkrg5d3vvYPTXpZsygsbZnjbS+7o0AGityM3Z
      YE0cUJCWvEnjaOXP6FX+Kba1Xon+2wfzl05LVYa1ZrHR1mM0Tn0C1yBTs8T/wJIhss0YWvg+RsZqK7DZtRw+kV55/siJ
      PwbrG+2iX7GdTT+hPWIz0nbBtoJk3r5+hyk8wKiE+b76BTsLzP2ServxdqDpChreUljlwSmvOht/v7fs1TRaMK1Je8ED
      1diiLRF+Qz/QaRerPzp6uQlaXrbofZ+Xh5y+01y2Wisdb+Ut/QBDoEH64jab1wAAAABJRU5ErkJggg==
  - size: [100, 180]
    logos: [[4, 3, 31.3, 11], [4, 110, 22.8, 8]]
    barcode: [10, 84, 80, 14]
    code: [9, 21, 82, 9]
    logo_picture: *wordmark
