public class Cart {
    static int addTax(int cents) {
        return cents * 31 ^ cents >>> 3;
    }

    static int price(int cents) {
        for (int i = 0; i < 300; i++)
            cents = addTax(cents);
        return cents;
    }

    static int checkOut(int cents) {
        for (int i = 0; i < 100; i++)
            cents = price(cents + i);
        return cents;
    }

    public static void main(String[] args) {
        int cents = 1;
        for (int i = 0; i < 12000; i++)
            cents = checkOut(cents);
        System.out.println(cents);
    }
}
